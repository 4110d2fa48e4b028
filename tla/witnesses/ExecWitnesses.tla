--------------------------- MODULE ExecWitnesses ---------------------------
(* For each property, a step after which it has had something to say.      *)
EXTENDS Exec

\* The end of some input, or the exit code, arrives on a channel that is not the first.
InputWholeWitness == history'.ended /\ history.read # <<>> /\ attachment > 1
OutputWholeWitness == over' /\ attachment > 1

\* A signal comes that the host has had before.
SignalOnceWitness ==
  step'.do = "HostReceives" /\ Head(toHost[step'.who]).type = "signal" /\ granted' = granted

WishesArriveWitness == attachment > 1 /\ using = attachment /\ granted' # granted /\ granted' = wishes
=============================================================================
