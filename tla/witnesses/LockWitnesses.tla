--------------------------- MODULE LockWitnesses ---------------------------
(* For each property, a step after which it has had something to say.      *)
EXTENDS Lock

Refused(fault) == step'.do \in {"Start", "Intrude"} /\ step'.fault = fault

\* The server repeats an opening by which Alice has started a program.
StartIsSignedWitness == Refused("signature") /\ step'.opening.genuine /\ session.running /\ session.device = "alice"

\* It has turned her wish to open into an attach to an older program.
AsWishedWitness == Refused("intent") /\ step'.who = "alice" /\ step'.channel.token.att = "attach"

RevokedStaysOutWitness == Refused("device") /\ step'.opening.key = "mallory"
SessionsAreSignedWitness == session.running /\ ~session'.running /\ step'.do # "Restart"
WithholdingShowsWitness == Refused("log")
HostIsSignedWitness == step'.do = "Dial" /\ step'.fault = "host" /\ step'.grant = [id |-> wish.name, key |-> "server"]
NoDowngradeWitness == step'.do = "Dial" /\ step'.fault = "answer"

Delivered(fault) == step'.do = "Deliver" /\ step'.fault = fault

TrustIsOwnersWitness == Delivered(4) /\ step'.statement.key = "server"
RemovedKeyIsVoidWitness == Delivered(4) /\ step'.statement.key = "k2"

\* The statement has the right number, but is of another branch.
WholeLogWitness == Delivered(3) /\ step'.statement.seq = Len(trust[step'.reader].log) + 1

NoRollbackWitness == step'.do = "Join" /\ step'.log = Given /\ Len(trust[step'.reader].log) > Code
OneBranchEachWitness == Delivered(0) /\ step'.reader = "h1" /\ \E h \in (Code + 1)..(step'.statement.hash - 1) : signed[h].key = step'.statement.key
=============================================================================
