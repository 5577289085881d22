// A tiny price cache: a client writes a line with an item's name, and reads a line with its price.
import { createServer } from "node:net";
import { createInterface } from "node:readline";

createServer({ noDelay: true }, (socket) => {
  createInterface({ input: socket })
    .on("line", (item) => socket.write(`${item.length * 100}\n`))
    .on("error", () => socket.destroy());
}).listen(process.env.PORT, "127.0.0.1");
