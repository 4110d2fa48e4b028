----------------------------- MODULE StreamHost -----------------------------
(* The host's side of a session's streams. The twin of stream.Host.        *)
(* The n-th byte of output is the number n.                                *)
EXTENDS StreamWindow

CONSTANT Capacity   \* of the scrollback

NoChannel == [phase |-> "detached", out |-> Counts(0), in |-> Counts(0), replay |-> 0, from |-> 0]

NewHost == [turn |-> 1, input |-> 0, output |-> 0, confirmed |-> 0, exited |-> FALSE, holding |-> FALSE, c |-> NoChannel]

Continues(h, f) == f.turn = h.turn \/ ~On("turn")                                           \* RES-8

HostAttach(h, f) ==
  LET goesOn == Continues(h, f) /\ ~f.replay /\ (h.output - f.output <= Capacity \/ ~On("output_kept"))   \* RES-10
      from == IF goesOn THEN f.output ELSE h.output
  IN [h EXCEPT !.turn = IF Continues(h, f) THEN @ ELSE @ + 1,
               !.input = IF Continues(h, f) THEN @ ELSE 0,
               !.confirmed = from, !.holding = FALSE,
               !.c = [NoChannel EXCEPT !.phase = "resumed", !.out = Counts(f.room), !.from = from,
                                       !.replay = IF goesOn THEN 0 ELSE Min(h.output, Capacity)]]

Position(c, count) == c.from + Max(count, c.replay) - c.replay

HostRefuses(h, f) ==
  CASE f.type = "resume" -> f.output > h.output                                             \* RES-10
    [] f.type = "data" -> PastLimit(h.c.in, f)
    [] f.type = "ack" -> h.c.phase = "resumed" \/ BadAck(h.c.out, f)
    [] OTHER -> FALSE

HostReceive(h, f) ==
  CASE f.type = "data" -> [h EXCEPT !.input = @ + Len(f.data), !.c.in.count = @ + Len(f.data)]
    [] f.type = "ack" -> [h EXCEPT !.c.out = AfterAck(@, f), !.confirmed = Position(h.c, f.received)]
    [] OTHER -> h

HostLost(h) == [h EXCEPT !.c = NoChannel, !.holding = TRUE]

Unlimited == 99

Room(h) ==                                                                                  \* RES-11
  LET kept == IF On("keep") THEN Capacity - Min(h.output - h.confirmed, Capacity) ELSE Unlimited
      unsent == h.output - Position(h.c, h.c.out.count)
  IN CASE h.c.phase = "live" -> Min(kept, Max(Credit(h.c.out) - unsent, 0))
       [] h.c.phase = "detached" -> IF h.holding THEN kept ELSE Unlimited
       [] OTHER -> 0

\* What the scrollback gives for a byte. One that has fallen out reads as 0.
Kept(h, n) == IF h.output - n < Capacity THEN n ELSE 0

\* The next frame, and the state after it. With `late`, the time for an ack has come.
HostNext(h, queued, late) ==
  LET c == h.c
      free == Window - queued
      behind == IF c.phase = "replaying" THEN c.replay - c.out.count ELSE h.output - Position(c, c.out.count)
      n == Min(behind, Credit(c.out))
      Send(f, next) == [frame |-> f, state |-> [h EXCEPT !.c = next]]
  IN IF c.phase \in {"detached", "exit"} THEN Send(Frame("none"), c)
     ELSE IF c.phase = "resumed" THEN                                                       \* RES-9
       Send([Frame("resumed") EXCEPT !.turn = h.turn, !.output = c.from, !.input = h.input, !.replay = c.replay > 0, !.room = Max(free, 0)],
            [c EXCEPT !.in = Told(@, free), !.phase = IF c.replay > 0 THEN "replay_begin" ELSE "live"])
     ELSE IF c.phase = "replay_begin" THEN Send(Frame("replay_begin"), [c EXCEPT !.phase = "replaying"])
     ELSE IF late /\ AckDue(c.in, free) THEN Send(AckFor(c.in, free), [c EXCEPT !.in = Told(@, free)])
     ELSE IF n > 0 THEN
       Send([Frame("data") EXCEPT !.data = [i \in 1..n |-> Kept(h, h.output - behind + i)]], [c EXCEPT !.out.count = @ + n])
     ELSE IF behind = 0 /\ c.phase = "replaying" THEN Send(Frame("replay_end"), [c EXCEPT !.phase = "live"])
     ELSE IF behind = 0 /\ h.exited THEN Send(Frame("exit"), [c EXCEPT !.phase = "exit"])   \* RES-24
     ELSE Send(Frame("none"), c)
=============================================================================
