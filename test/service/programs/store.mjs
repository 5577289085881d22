// A dependency that answers each line with the same line.
import { createServer } from "node:net";

createServer({ noDelay: true }, (socket) => socket.on("error", () => {}).pipe(socket)).listen(
  process.env.PORT,
  "127.0.0.1",
);
