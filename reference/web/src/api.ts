import { pause } from "./clock.ts";
import { Failure, problemFailure } from "./failure.ts";
import { isObject, isString, type JsonObject, parseOrUndefined } from "./json.ts";
import type { Login } from "./login.ts";

const MAX_ANSWER = 8 << 20;
const MAX_NONCE_RETRIES = 3;
const MAX_RATE_LIMIT_SECONDS = 60;

export type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

export interface CallOptions {
  body?: object;
  headers?: Record<string, string>;
  signal?: AbortSignal;
  /** Repeats the request after a 429, no sooner than the server says, for at most a minute in all (DEV-4). */
  waitOutRateLimit?: boolean;
  /** Runs when the server wants a step-up, and spares the person that by throwing. */
  beforeStepUp?(): Promise<void>;
  /** Runs when the step-up is done, and the request is about to be repeated. */
  afterStepUp?(): void;
  /** Bounds each request of this call, in place of the device's `timeoutMs`. */
  timeoutMs?: number;
}

/** Returns the server's URL without a final slash, and refuses plain http off the loopback (DEV-30). */
function serverUrl(server: string): string {
  const { protocol, hostname, origin, pathname, href } = new URL(server);
  const loopback = /^(localhost|\[::1\]|127(\.\d+){3})$/.test(hostname);
  if (protocol !== "https:" && !(protocol === "http:" && loopback)) {
    throw new TypeError("the server's URL must be https, or http on a loopback address");
  }
  if (href !== origin + pathname) throw new TypeError("the server's URL cannot have a user, a query or a fragment");
  return href.replace(/\/+$/, "");
}

const refusedWith = (error: unknown, code: string) =>
  error instanceof Failure && error.status === 401 && error.problem === code;

/** Node names the cause by OpenSSL's code. A browser does not tell. */
const isBadCertificate = (error: unknown) =>
  isObject(error) && isObject(error.cause) && /CERT|UNABLE_TO_VERIFY/.test(`${error.cause.code}`);

/** The HTTP API. It repeats a request after a new nonce, a renewed token or a step-up. */
export class Api {
  readonly server: string;
  readonly #login: Login;
  readonly #timeoutMs: number;
  #nonce?: string;
  #renewing?: Promise<void>;

  constructor(server: string, login: Login, timeoutMs: number) {
    this.server = serverUrl(server);
    this.#login = login;
    this.#timeoutMs = timeoutMs;
  }

  /** Calls a route under /api/v1, such as `/hosts`. A refusal is thrown as a Failure. */
  async call(method: Method, path: string, options: CallOptions = {}): Promise<JsonObject> {
    try {
      return await this.#withRenewal(method, path, options);
    } catch (error) {
      if (!refusedWith(error, "step_up_required")) throw error;
    }
    await options.beforeStepUp?.();
    await this.stepUp(options.signal, options.timeoutMs); // Once only (DEV-5).
    options.afterStepUp?.();
    return this.#withRenewal(method, path, options);
  }

  /** DEV-5 */
  async stepUp(signal?: AbortSignal, timeoutMs?: number): Promise<void> {
    const challenge = await this.#withRenewal("POST", "/auth/step-up/challenge", { signal, timeoutMs });
    const { challenge_id } = challenge;
    if (!isString(challenge_id)) throw new Failure("report", "the server's step-up challenge is not valid");
    const { route, body } = await this.#login.answer(challenge, signal);
    await this.#withRenewal("POST", `/auth/step-up/${route}`, { body: { challenge_id, ...body }, signal, timeoutMs });
  }

  /** Renews the access token. Calls that overlap share one renewal. */
  async renew(): Promise<void> {
    this.#renewing ??= this.#login
      .renew?.((path, body) => this.#withNonce("POST", path, { body }, false))
      .finally(() => {
        this.#renewing = undefined;
      });
    await this.#renewing;
  }

  async #withRenewal(method: Method, path: string, options: CallOptions): Promise<JsonObject> {
    try {
      return await this.#withinLimit(method, path, options);
    } catch (error) {
      if (!refusedWith(error, "token_expired") || !this.#login.renew) throw error;
    }
    await this.renew();
    return this.#withinLimit(method, path, options);
  }

  async #withinLimit(method: Method, path: string, options: CallOptions): Promise<JsonObject> {
    for (let left = options.waitOutRateLimit ? MAX_RATE_LIMIT_SECONDS : 0; ; ) {
      try {
        return await this.#withNonce(method, path, options);
      } catch (error) {
        if (!(error instanceof Failure) || error.status !== 429) throw error;
        const seconds = error.retryAfter || 1; // A proxy may name no time.
        left -= seconds;
        if (left < 0) throw error;
        await pause(seconds * 1000, options.signal);
      }
    }
  }

  async #withNonce(method: Method, path: string, options: CallOptions, withToken = true): Promise<JsonObject> {
    for (let retries = 0; ; retries++) {
      const { response, body } = await this.#send(method, path, options, withToken);
      this.#nonce = response.headers.get("DPoP-Nonce") ?? this.#nonce; // DEV-2
      if (response.ok && isObject(body)) return body;
      if (response.ok) throw new Failure("report", "the server's answer is not a JSON object");
      const failure = problemFailure(response, isObject(body) ? body : {});
      if (failure.reaction === "logout") this.#login.erase();
      if (!refusedWith(failure, "use_dpop_nonce") || retries === MAX_NONCE_RETRIES) throw failure;
    }
  }

  async #send(method: Method, path: string, { body, headers, signal, timeoutMs }: CallOptions, withToken: boolean) {
    const url = `${this.server}/api/v1${path}`;
    const timeout = AbortSignal.timeout(timeoutMs ?? this.#timeoutMs);
    const request = new Request(url, {
      method,
      headers: {
        ...(body && { "Content-Type": "application/json" }),
        ...headers,
        ...(await this.#login.headers({ method, url, nonce: this.#nonce, withToken })),
      },
      body: body && JSON.stringify(body),
      credentials: this.#login.credentials,
      cache: "no-store", // Or a browser has a request wait for an earlier one to the same URL, which may be lost.
      redirect: "manual", // Credentials go to no other place than the server.
      signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
    });
    try {
      const response = await fetch(request);
      return { response, body: await readJson(response) };
    } catch (cause) {
      signal?.throwIfAborted();
      if (cause instanceof Failure) throw cause;
      if (isBadCertificate(cause)) throw new Failure("report", "the server's certificate does not verify", { cause });
      const what = timeout.aborted ? "did not answer in time" : "could not be reached";
      throw new Failure("reattach_later", `the server at ${this.server} ${what}`, { cause });
    }
  }
}

/** An answer without a body reads as {}, and one that is not JSON as undefined. */
async function readJson({ body }: Response): Promise<unknown> {
  let size = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      size += chunk.length;
      if (size > MAX_ANSWER) controller.error(new Failure("report", "the server's answer is longer than 8 MiB"));
      else controller.enqueue(chunk);
    },
  });
  const text = await new Response(body?.pipeThrough(limit)).text();
  return text ? parseOrUndefined(text) : {};
}
