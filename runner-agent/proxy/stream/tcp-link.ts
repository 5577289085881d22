import { Call } from "../call.ts";
import { Link } from "./link.ts";

/** Knows no protocol: a call begins whenever the client speaks after the upstream did. */
export class TcpLink extends Link {
  readonly framed = false;

  override start(): void {
    super.start();
    if (!this.over) this.dial();
  }

  protected fromClient(bytes: Buffer): void {
    if (!this.call || this.call.answered) {
      this.call = new Call(this.visit);
      this.call.begin({ bytes });
    }
    this.toUpstream.push(bytes, "data", this.call);
  }

  protected fromUpstream(bytes: Buffer, borrowed: boolean): void {
    this.call ??= new Call(this.visit);
    this.call.answer();
    this.toClient.push(bytes, "data", this.call, borrowed);
  }
}
