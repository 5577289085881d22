export const send = (url, path, fields, headers) =>
  fetch(url + path, {
    method: "POST",
    redirect: "manual",
    headers: { origin: url, ...headers },
    body: new URLSearchParams(fields),
  });

/** What a browser holds after signing in. */
export async function visitor(url, token) {
  const [cookie] = (await send(url, "/sign-in", { token })).headers.get("set-cookie").split(";");
  const get = (path) => fetch(url + path, { headers: { cookie }, redirect: "manual" });
  const page = async (path) => (await get(path)).text();
  const [, csrf] = /name="csrf" value="(\w+)"/.exec(await page("/"));
  const post = (path, fields, headers) => send(url, path, { csrf, ...fields }, { cookie, ...headers });
  return { get, page, post, csrf, cookie };
}
