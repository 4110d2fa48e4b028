------------------------------ MODULE Pairing ------------------------------
(* A host's row on the server, from its creation to its retirement         *)
(* (spec/11). TLC prints every transition, for the Go tests.               *)
EXTENDS Integers, TLC

CONSTANTS MaxTries, MaxGeneration

VARIABLES
  host,
  trusted,   \* history: an owner has confirmed the present keys, and no copy of them has shown up
  step

Events == {"Paired", "Confirmed", "Mistyped", "Disabled", "Enabled", "Retired", "Rekeyed", "Duplicated"}

To(state, reason) == [host EXCEPT !.state = state, !.disabledReason = reason, !.wrongTries = 0]

\* LIF-1
Possible(e) ==
  /\ host.state # "retired"
  /\ CASE e = "Paired"     -> host.state = "pairing"
       [] e \in {"Confirmed", "Mistyped"} -> host.state = "confirming"
       [] e = "Disabled"   -> host.state = "active"
       [] e = "Enabled"    -> host.disabledReason = "owner"
       [] e = "Duplicated" -> host.state # "pairing"
       [] OTHER -> TRUE

After(e) ==
  CASE e = "Paired"     -> To("confirming", "")
    [] e \in {"Confirmed", "Enabled"} -> To("active", "")
    [] e = "Mistyped"   -> IF host.wrongTries + 1 < MaxTries                       \* LIF-5
                           THEN [host EXCEPT !.wrongTries = @ + 1] ELSE To("pairing", "")
    [] e = "Disabled"   -> To("disabled", "owner")
    [] e = "Duplicated" -> To("disabled", "duplicate_connection")                  \* WSC-28
    [] e = "Retired"    -> To("retired", "")
    [] e = "Rekeyed"    -> [To("pairing", "") EXCEPT !.keyGeneration = @ + 1]      \* LIF-6

Init ==
  /\ host = [state |-> "pairing", keyGeneration |-> 1, wrongTries |-> 0, disabledReason |-> ""]
  /\ trusted = FALSE /\ step = [do |-> "Init"]

Next == \E e \in Events :
  /\ host' = IF Possible(e) THEN After(e) ELSE host
  /\ host'.keyGeneration <= MaxGeneration
  /\ trusted' = IF Possible(e) /\ e \in {"Paired", "Confirmed", "Duplicated"} THEN e = "Confirmed" ELSE trusted
  /\ step' = [do |-> e, ok |-> Possible(e), maxTries |-> MaxTries]

View == <<host, trusted>>
Spec == Init /\ [][Next]_<<View, step>>

\* LIF-5, WSC-28
ActiveIsTrusted == host.state = "active" => trusted

\* LIF-1
RetiredIsFinal == [][host.state = "retired" => host' = host]_View

PrintEdge == PrintT(<<host, step', host'>>)
=============================================================================
