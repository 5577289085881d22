/** All the bytes that every proxy of this process may hold back. Throughput under a delay is at most this / delay. */
export const BUDGET = 64 * 2 ** 20;

/** Each lane may hold this much whatever the others do, so that none can starve another. */
export const FLOOR = 16 * 2 ** 10;

/** What a queued piece costs beyond its bytes. */
export const PIECE_COST = 256;

/** The bytes in queues, and how many queues hold any. */
export const held = { bytes: 0, lanes: 0 };

/** How much one lane may hold before its sender is made to wait. */
export const fairShare = () => (held.bytes >= BUDGET ? 0 : BUDGET / Math.max(1, held.lanes));
