/** Keys that come this close together share one record of their age. */
const GRAIN_MS = 100;

/** Input that the host has not acknowledged, oldest first, and how long it has waited for a link. */
export class InputQueue {
  #buffer = new Uint8Array();
  #start = 0;
  #end = 0;
  #runs: { length: number; typedAt: number; waited: number }[] = [];

  get length(): number {
    return this.#end - this.#start;
  }

  /** How long the oldest byte has waited for a link. */
  get waited(): number {
    return this.#runs[0]?.waited ?? 0;
  }

  push(data: Uint8Array, now: number): void {
    if (!data.length) return;
    if (this.#end + data.length > this.#buffer.length) {
      const kept = this.#buffer.subarray(this.#start, this.#end);
      this.#buffer = new Uint8Array(2 * kept.length + data.length);
      this.#buffer.set(kept);
      [this.#start, this.#end] = [0, kept.length];
    }
    this.#buffer.set(data, this.#end);
    this.#end += data.length;
    const last = this.#runs.at(-1);
    if (last && now - last.typedAt < GRAIN_MS) last.length += data.length;
    else this.#runs.push({ length: data.length, typedAt: now, waited: 0 });
  }

  read(offset: number, length: number): Uint8Array {
    return this.#buffer.slice(this.#start + offset, this.#start + offset + length);
  }

  /** Forgets the oldest bytes. */
  drop(count: number): void {
    this.#start += count;
    for (let run = this.#runs[0], left = count; run && left; run = this.#runs[0]) {
      const part = Math.min(left, run.length);
      left -= part;
      run.length -= part;
      if (!run.length) this.#runs.shift();
    }
    if (!this.length) [this.#buffer, this.#start, this.#end] = [new Uint8Array(), 0, 0];
  }

  /** Forgets all but the oldest bytes. */
  keep(count: number): void {
    this.#end = this.#start + count;
    let left = count;
    for (const run of this.#runs) {
      run.length = Math.min(left, run.length);
      left -= run.length;
    }
    this.#runs = this.#runs.filter((run) => run.length);
  }

  /** There was no link between these two times. */
  age(from: number, to: number): void {
    for (const run of this.#runs) run.waited += to - Math.max(from, run.typedAt);
  }

  /** Counts everything as typed just now. */
  renew(now: number): void {
    this.#runs = this.length ? [{ length: this.length, typedAt: now, waited: 0 }] : [];
  }
}
