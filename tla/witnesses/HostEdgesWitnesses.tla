------------------------- MODULE HostEdgesWitnesses -------------------------
(* For each property, a step after which it has had something to say.      *)
EXTENDS HostEdges

EndsForCauseWitness == state'.reason = "detach_expired"
ListsNoMoreWitness == state'.unreported /\ ~state'.started
EffectsAreDueWitness == Does("SendExit")
=============================================================================
