// The far end of an upload, given the connection as its standard input. Node reads a socket that it has accepted into
// new memory each time, which would make the driver slower than the proxies. It answers each `total` bytes with one.
import { Socket } from "node:net";

const total = Number(process.argv[2]);
let left = total;
const callback = (size) => {
  left -= size;
  if (left > 0) return;
  left = total;
  socket.write("!");
};
const socket = new Socket({
  fd: 0,
  readable: true,
  writable: true,
  onread: { buffer: Buffer.alloc(2 ** 20), callback },
});
socket.on("error", () => {});
