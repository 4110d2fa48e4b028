--------------------------- MODULE LimitsWitnesses ---------------------------
(* For each property, a step after which it has had something to say.      *)
EXTENDS Limits

HostKeepsItsLimitsWitness == step'.do = "HostEnds" /\ link = "greeted" /\ told.idle > Default
ShownIsTrueWitness == ~running' /\ Settled /\ InForce.counts /\ InForce.idle > Default
IdleEndsWitness == step'.do = "Tick" /\ Settled /\ server.chosen.idle > server.ceiling /\ silent = server.ceiling - 1
=============================================================================
