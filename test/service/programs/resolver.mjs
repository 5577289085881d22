// A dependency that answers each datagram with the same datagram, and has no TCP port.
import { createSocket } from "node:dgram";

const socket = createSocket("udp4", (message, { port, address }) => socket.send(message, port, address));
socket.bind(Number(process.env.PORT), "127.0.0.1");
