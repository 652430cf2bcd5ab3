#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main]
async fn main() {
    // Dropping the runtime would wait for calls to a Kafka that is down.
    std::process::exit(flashsale::cli::run().await);
}
