-------------------------- MODULE StreamWitnesses --------------------------
(* For each property, a step after which it has had something to say.      *)
EXTENDS Stream

\* Input and output arrive on a channel that is not the first.
InputOnceWitness == step'.do = "Reads" /\ attachment > 1
OutputOnceWitness == step'.do = "Take" /\ step'.item > 0 /\ using[step'.who] > 1

\* A device comes back to output that it has missed.
NoRepaintWitness == host.c.phase = "resumed" /\ attachment > 1 /\ host.c.from < host.output

\* A device has a key from a turn that has passed.
OwnTurnWitness == \E d \in Devices : device[d].hold = "in_doubt" /\ device[d].bytes # <<>>
AsksFirstWitness == \E d \in Devices : device[d].hold = "waited"

BoundedWitness == Len(queued) = Window \/ \E d \in Devices : Size(device[d]) = Window
NothingRefusedWitness == step'.do = "HostReceives" /\ attachment > 1 /\ Head(toHost[step'.who]).type \in {"data", "ack"}
ExitArrivesWitness == over'

\* Nothing is left to do on a channel that is not the first. No step follows the end, so there it is the last one.
NoDeadlockWitness ==
  attachment > 1 /\ attachment \in Range(using) /\ IF "exit" \in May THEN over' /\ device[1].queue = <<>> ELSE ~ENABLED Progress
=============================================================================
