/**
 * Node copies a socket's options and adds to the copy. Given a plain object, V8 builds new hidden classes for every
 * socket, which costs several times the rest of the constructor. Given one with no prototype, it does not.
 */
export const socketOptions = <Options extends object>(options: Options): Options =>
  Object.assign(Object.create(null), options);
