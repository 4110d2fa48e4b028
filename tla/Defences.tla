------------------------------ MODULE Defences ------------------------------
(* A config can switch defences off, to show what each of them is for.     *)

CONSTANT Without   \* {} is the protocol as specified

On(defence) == defence \notin Without
=============================================================================
