------------------------- MODULE RulesEdgesWitnesses ------------------------
(* For each property, a step after which it has had something to say.      *)
EXTENDS RulesEdges

OpenedMayStayWitness == step'.rule = 0
OpensWithRightsWitness == step'.rule = 0 /\ ~standing.owner
HiddenFromStrangersWitness == step'.rule = 3 /\ step'.attach = "no"
StaysWithRightsWitness == step'.revoked = "i6_violation"
=============================================================================
