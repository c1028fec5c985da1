// The public REST API, which is all that the console talks to.

const KEY = "simgraph.key";

export class Problem extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export const storedKey = () => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);

export function forgetKey() {
  sessionStorage.removeItem(KEY);
  localStorage.removeItem(KEY);
}

/** A session's key ends by itself, so every tab may share it. */
export async function logInWithCode(code) {
  const { key } = await post("login", { code }, null);
  forgetKey();
  localStorage.setItem(KEY, key);
}

/** A typed key lasts, so it is kept only while the tab is open. */
export async function logInWithKey(key) {
  if (/[^ -~]/.test(key)) throw new Problem(401, "A key has only ASCII characters.");
  await request("v1/history", {}, key);
  sessionStorage.setItem(KEY, key);
}

/** Groups are typed as in a URL: commas separate them, and an id's own comma is %2C. */
const groupsIn = (text) => text?.split(",").map((id) => id.replace(/%[0-7][0-9a-f]/gi, decodeURIComponent));

export const get = (path, parameters) => request(withQuery(path, parameters));

export function withQuery(path, parameters = {}) {
  const named = Object.entries({ ...parameters, groups: groupsIn(parameters.groups) });
  const pairs = named.flatMap(([name, values]) => [values ?? []].flat().map((v) => [name, v]));
  return `${path}?${new URLSearchParams(pairs)}`;
}

const sending = (method) => (path, body, key = storedKey()) =>
  request(path, { method, body: JSON.stringify(body), headers: { "Content-Type": "application/json" } }, key);

export const [post, put] = ["POST", "PUT"].map(sending);

export const ofUser = (user, what) => `v1/users/${encodeURIComponent(user)}/${what}`;
export const ofPost = (post, what) => `v1/posts/${encodeURIComponent(post)}/${what}`;

let description;

/** The values that an operation's parameter may take, so that the console knows each model the server has. */
export async function choices(path, parameter) {
  description ??= await request("openapi.json");
  const { schema } = description.paths[path].get.parameters.find(({ name }) => name === parameter);
  return (schema.anyOf?.[0] ?? schema).enum;
}

async function request(url, options = {}, key = storedKey()) {
  const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
  const response = await fetch(url, { ...options, headers, cache: "no-store" }).catch(() => {
    throw new Problem(0, "The server does not answer. Check that `simadmin serve` is running.");
  });
  const body = response.headers.get("Content-Type")?.includes("json") ? await response.json() : await response.text();
  if (response.ok) return body;
  if (response.status === 401 && key && key === storedKey()) dispatchEvent(new Event("keyrefused"));
  if (response.status === 503) dispatchEvent(new Event("unavailable"));
  throw new Problem(response.status, body.detail ?? `The server answered ${response.status}.`);
}
