// Hands over its first output while a slow command is still running. A model would get the rest with `wait`;
// `toolcell run` waits by itself.

const build = tools.exec_command({ cmd: "sleep 1; echo built", login: false });
text("build started");
yield_control();

notify("still building");
text((await build).output.trim());
