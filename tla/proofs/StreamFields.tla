---------------------------- MODULE StreamFields ----------------------------
(* Names for f[k] and for fields. tlapm splits each of those into two      *)
(* cases, in the domain or not, and an invariant has hundreds. The proofs  *)
(* about invariants use these names unexpanded instead.                    *)
Of(f, k) == f[k]
IsUp(r) == r.c.up
StageOf(r) == r.c.phase
TurnOf(r) == r.turn
Unplaced(r) == r.unplaced
PositionOf(r) == r.position
Replaying(r) == r.replaying
QueueOf(r) == r.queue
BytesOf(r) == r.bytes
AtOf(r) == r.at
SentOf(r) == r.sent
HoldOf(r) == r.hold
TypeOf(r) == r.type
Replays(r) == r.replay
OutputOf(r) == r.output
InputOf(r) == r.input
DataOf(r) == r.data
PhaseOf(r) == r.phase
LastOf(r) == r.last
FromOf(r) == r.from
=============================================================================
