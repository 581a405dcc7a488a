// The service's routes. The cookie from the sign-in link carries the token.

// The frame that this page prepares is for its own next question, not another client's.
const name = Math.random().toString(36).slice(2);

async function send(method, path, body) {
  const isJson = body !== undefined && !(body instanceof Blob);
  const headers = { "Wearbuddy-Client": name, ...(isJson && { "Content-Type": "application/json" }) };
  let response;
  try {
    response = await fetch(path, { method, headers, body: isJson ? JSON.stringify(body) : body });
  } catch {
    throw new Error("The service cannot be reached.");
  }
  if (!response.ok) throw new Error((await response.json().catch(() => ({}))).detail ?? response.statusText);
  return response;
}

export async function call(method, path, body) {
  const response = await send(method, path, body);
  return response.status === 204 ? null : response.json();
}

export const get = (path, query = {}) => call("GET", `${path}?${new URLSearchParams(query)}`);
export const post = (path, body) => call("POST", path, body);

export async function* ask(question) {
  const response = await send("POST", "/ask", { question, stream: true });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}
