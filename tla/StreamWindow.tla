---------------------------- MODULE StreamWindow ----------------------------
(* The frames of the extension resume, and the counts of one direction of  *)
(* one channel. The twin of internal/stream/window.go.                     *)
EXTENDS Integers, Sequences, StreamDefences

CONSTANT Window   \* the room of a side whose reader has taken everything

Min(a, b) == IF a < b THEN a ELSE b
Max(a, b) == IF a > b THEN a ELSE b
Drop(s, n) == SubSeq(s, n + 1, Len(s))

Frame(type) == [type |-> type, turn |-> 0, output |-> 0, input |-> 0, received |-> 0, room |-> 0, replay |-> FALSE, data |-> <<>>]

\* Sender and receiver have the same three numbers: the count, and the latest ack.
Counts(limit) == [count |-> 0, acked |-> 0, limit |-> limit]

Credit(out) == IF On("limit") THEN out.limit - out.count ELSE 99                            \* RES-3
PastLimit(in, f) == On("limit") /\ in.count + Len(f.data) > in.limit                        \* RES-3
BadAck(out, f) == f.received < out.acked \/ f.received > out.count \/ f.received + f.room < out.limit   \* RES-4
AfterAck(out, f) == [out EXCEPT !.acked = f.received, !.limit = f.received + f.room]

Told(in, free) == [in EXCEPT !.acked = in.count, !.limit = Max(@, in.count + free)]
AckFor(in, free) == [Frame("ack") EXCEPT !.received = in.count, !.room = Told(in, free).limit - in.count]
AckDue(in, free) == in.count > in.acked \/ (On("room") /\ in.count + free > in.limit)       \* RES-5
=============================================================================
