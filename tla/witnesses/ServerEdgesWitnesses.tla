------------------------ MODULE ServerEdgesWitnesses ------------------------
(* For each property, a step after which it has had something to say.      *)
EXTENDS ServerEdges

ClosesForCauseWitness == Live /\ state'.reason = "detach_expired"
ActiveForCauseWitness == state.state = "detached" /\ state'.state = "active"
ActiveHasStreamWitness == state.state = "active" /\ Is("Parted")
DeadlineVoidsWitness == Passes("deadline") /\ state.grant = "claimed" /\ state'.state = "detached"
OnlyExitDrainsWitness == ~Live /\ state.grant = "claimed"
=============================================================================
