// A timer that never has two runs in flight, so a slow server is not asked faster than it answers.

/**
 * @param {() => Promise<unknown>} task
 * @param {number} pauseMs Before each run.
 * @param {AbortSignal} [signal]
 */
export async function repeat(task, pauseMs, signal) {
  for (;;) {
    await new Promise((resume) => setTimeout(resume, pauseMs));
    if (signal?.aborted) return;
    await task();
  }
}
