----------------------- MODULE StreamConductWitnesses -----------------------
(* For each property, a step after which it has had something to say.      *)
EXTENDS StreamConduct, StreamWitnesses

NoIdleFrameWitness == step'.do \in {"HostSends", "DeviceSends"} /\ Sent.type = "ack"
AcksInTimeWitness == NoIdleFrameWitness /\ Sent.received > 0
ReplaysEndWitness == step'.do = "DeviceLoses" /\ Me.replaying
PositionIsTrueWitness == \E d \in Devices : device[d].replaying /\ Size(device[d]) > 0
RoomIsFairWitness == step'.do = "Prints" /\ host.c.phase = "detached" /\ ~host.holding
AsksForCauseWitness == \E d \in Devices : device[d].hold # "none"
LiesAreRefusedWitness == host.c.out.acked > 0
=============================================================================
