import { PROLOGUE_VERSION } from "./channel.ts";
import { isId } from "./encoding.ts";
import { Failure, messageOf } from "./failure.ts";
import { isInteger, isObject, isString, type JsonObject, withMembers } from "./json.ts";
import { NOISE_PROTOCOL } from "./noise.ts";
import { type Pin, readPin } from "./pins.ts";

export interface Grant {
  sessionId: string;
  hostId: string;
  token: string;
  streamPath: string;
  hostKey: Pin;
  /** The length of the lock's log, as the server says (LCK-19). */
  lockSeq: number;
}

// URL parsers drop tabs and line breaks, which could join two dots, so only printable ASCII passes.
const isStreamPath = (path: unknown): path is string =>
  isString(path) && /^\/api\/v1\/terminal\/sessions\/[!-~]*$/.test(path) && !/[?#%\\]|\.\./.test(path);

/** Reads a session grant, and refuses one that a device may not dial (DEV-8, DEV-9). */
export function readGrant(answer: JsonObject, asked: { hostId: string; sessionId?: string }): Grant {
  try {
    const grant = withMembers(answer, {
      session: isObject,
      session_token: isString,
      stream_path: isStreamPath,
      noise_protocol: (name) => name === NOISE_PROTOCOL,
      prologue_version: (name) => name === PROLOGUE_VERSION,
    });
    const { id, host_id } = withMembers(grant.session, { id: isId, host_id: isId });
    if (host_id !== asked.hostId) throw new Error("it is for another host");
    if (id !== (asked.sessionId ?? id)) throw new Error("it is for another session");
    const { session_token: token, stream_path: streamPath } = grant;
    const lockSeq = isInteger(answer.lock_seq) ? answer.lock_seq : 0;
    return { sessionId: id, hostId: host_id, token, streamPath, hostKey: readPin(answer), lockSeq };
  } catch (error) {
    throw new Failure("report", `the server's session grant cannot be used: ${messageOf(error)}`);
  }
}
