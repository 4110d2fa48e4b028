-------------------------- MODULE SystemWitnesses --------------------------
(* For each property, a step after which it has had something to say.      *)
EXTENDS System

RevokedGetsNothingWitness == \E j \in Issued : IsRevoked(tokens[j]) /\ stream[j] = "granted" /\ Len(tokens) < MaxTokens
OnlyUnderWayStartsWitness == \E j \in Issued : IsRevoked(tokens[j]) /\ StartsFor(j)
ToldStartsNothingWitness == step'.do = "HearClose" /\ \E j \in Of(step'.sid) : data[j] = "start"

\* One session's PTY is ended, and the other's runs on.
RevokedEndsWitness == \E s \in told, other \in DOMAIN rows :
  session[s].started /\ Running(session[other]) /\ rows[other].state = "active" /\ db.devices # Devices

RecordsAgreeWitness == step'.do = "Start" /\ ~step'.ok

\* He has tried a token that was meant for h1, so that only its cek is wrong.
ThiefGetsNothingWitness == step'.do = "Steal" /\ step'.check = 5

\* The pinned device has followed h1 to its second key, and is then offered the stolen one.
PinHoldsWitness == pin.d1 = "second key" /\ step'.do = "Grant" /\ step'.device = "d1" /\ step'.aud = "h1" /\ step'.key = Stolen
=============================================================================
