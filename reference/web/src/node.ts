import { WebSocket } from "ws";
import type { Dial } from "./stream.ts";

// Well above both limits of the protocol, so that a message past them is refused with its own close code.
const maxPayload = 16 << 20;

/** Dials with the `ws` package, without compression (WSC-1). */
export const dial: Dial = (url) => new WebSocket(url, { perMessageDeflate: false, maxPayload });
