export type ApiFetch = (path: string, init?: RequestInit) => Response | Promise<Response>;

export async function handleConsole(_request: Request, _api: ApiFetch): Promise<Response> {
  return new Response("Not found", { status: 404 });
}
