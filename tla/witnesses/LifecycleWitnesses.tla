------------------------- MODULE LifecycleWitnesses -------------------------
(* For each property, a step after which it has had something to say.      *)
EXTENDS Lifecycle

ClosedIsFinalWitness == row.state = "closed" /\ step'.do = "ServerReceive" /\ step'.reason \notin {"", row.reason}
LegalMovesWitness == row.state = "detached" /\ row'.state = "active"
ReplacedChangesNothingWitness == step'.do = "Relay" /\ step'.generation < row.generation /\ row.grant # "void"

\* The start of a second open token comes after a PTY has begun.
OnePtyPerRunWitness == ptys = 1 /\ step'.do = "ReceiveStart" /\ step'.host = "Open"
OnePtyOnceHeardOfWitness == ptys' > ptys /\ earlier = "pty"
OneAttachmentWitness == session.conn # 0 /\ session'.conn \notin {0, session.conn}

\* The session ends while its PTY is starting.
NoOrphanWitness == step'.do = "PtyStarts" /\ session.phase = "ended"

\* A host that has not restarted logs in, with an end that the server has missed.
RestartIsTrueWitness ==
  step'.do = "AcceptLogin" /\ earlier = "nothing" /\ session.phase = "ended" /\ row.state \in {"active", "detached"}
RestartEndsNoPtyWitness == row.reason = "host_restarted"

BothAgreeWitness == Quiet /\ row.state = "closed" /\ session.started
AttachHarmsNothingWitness == step'.do = "SeeRefusal" /\ step'.generation = row.generation /\ process = "alive"

PtyEndsWitness == row.state = "closed" /\ process = "alive"
ServerLearnsWitness == row.state \in {"active", "detached"} /\ process = "none"
=============================================================================
