import { sha256 as digest } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";

/** What `#sha256` means on Workers, whose own digest cannot be called synchronously. */
export const sha256 = (text: string): string => bytesToHex(digest(utf8ToBytes(text)));
