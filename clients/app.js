// WeChat wants the app's entry at the project's root. The rest of it is in mini-program/.

App({});
