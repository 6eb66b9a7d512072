// Requests to the daemon. The token lives in this origin's storage, where no other site or port can read it.

const given = new URLSearchParams(location.search).get("token");
if (given) {
  localStorage.setItem("token", given.split("token=").at(-1).trim());
  history.replaceState(null, "", location.pathname + location.hash);
}

const authorization = () => `Bearer ${localStorage.getItem("token")}`;

export const UNREACHABLE = "The board does not answer.";

/** The daemon's reason. `forcible` means that the user may overrule it. */
export class Refusal extends Error {
  constructor(status, answer) {
    super(answer?.error ?? `The board answered with status ${status}.`);
    this.forcible = Boolean(answer?.forcible);
    if (status === 401) location.replace("login");
  }
}

export async function request(method, path, body, timeoutMs = 60_000) {
  const response = await fetch(`api/${path}`, {
    method,
    headers: { Authorization: authorization(), "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(timeoutMs),
  }).catch(() => Promise.reject(new Error(UNREACHABLE)));
  if (!response.ok) throw new Refusal(response.status, await response.json().catch(() => null));
  return response;
}

export const call = async (...parts) => (await request(...parts)).json();

/** Sends files. Only XMLHttpRequest tells how far it has come. */
export function upload(query, files, onProgress) {
  const form = new FormData();
  for (const file of files) form.append("files", file);
  return new Promise((resolve, reject) => {
    const sending = new XMLHttpRequest();
    sending.open("POST", `api/uploads?${new URLSearchParams(query)}`);
    sending.setRequestHeader("Authorization", authorization());
    sending.responseType = "json";
    sending.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    sending.onerror = () => reject(new Error(UNREACHABLE));
    sending.onload = () =>
      sending.status === 200 ? resolve(sending.response) : reject(new Refusal(sending.status, sending.response));
    sending.send(form);
  });
}
