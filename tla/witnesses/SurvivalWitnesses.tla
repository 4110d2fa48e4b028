------------------------- MODULE SurvivalWitnesses -------------------------
(* For each property, a step after which it has had something to say.      *)
EXTENDS Survival

Adopted == step'.do = "Adopt" /\ memory'.has

OutputSurvivesWitness == Adopted /\ parked.output # <<>> /\ parked.stage # <<>>
NoKeyTwiceWitness == Adopted /\ program.got # <<>> /\ parked.written < parked.received
NoKeyLostWitness == Adopted /\ acked > parked.written
ExitSurvivesWitness == step'.do = "Kill" /\ memory.code /\ parked.has /\ ~parked.code
OwnerStaysWitness == Adopted
NothingUnclaimedWitness == step'.do = "Adopt" /\ Runs /\ ~parked.has /\ ~history.ended
GapIsBoundedWitness == step'.do = "GiveUp" /\ helper.stopped
RevokedIsGoneWitness == step'.do = "Login" /\ revoked /\ memory.has
EndedStaysEndedWitness == step'.do = "Adopt" /\ history.ended /\ Runs
LimitsHoldWitness == step'.do = "Adopt" /\ Runs /\ parked.away > Grace
OnlyOwnFormatWitness == step'.do = "Adopt" /\ parked.format # 1
=============================================================================
