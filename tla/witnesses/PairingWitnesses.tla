-------------------------- MODULE PairingWitnesses --------------------------
(* For each property, a step after which it has had something to say.      *)
EXTENDS Pairing

ActiveIsTrustedWitness == host.state = "disabled" /\ host'.state = "active"
RetiredIsFinalWitness == host.state = "retired"
=============================================================================
