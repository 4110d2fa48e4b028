----------------------- MODULE AdmissionEdgesWitnesses ----------------------
(* For each property, a step after which it has had something to say.      *)
EXTENDS AdmissionEdges

AdmitsWhatIsConfiguredWitness == step'.do = "Present" /\ step'.check = 11
RefusesStrangersWitness == step'.do = "Present" /\ step'.check = 2
RefusesForCauseWitness == step'.do = "Present" /\ step'.check = 9
SpentFromCheck4Witness == step'.do = "Present" /\ step'.check = 5
=============================================================================
