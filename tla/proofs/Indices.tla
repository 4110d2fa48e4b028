------------------------------ MODULE Indices ------------------------------
(* The fact that StreamAssumptions.tla takes as an axiom.                  *)
EXTENDS Integers, FiniteSetTheorems, Provers

LEMMA Countable == \A n \in Int : \A S \in SUBSET (1..n) : Cardinality(S) \in Nat
  BY 1 \in Int, FS_Interval, FS_Subset, FS_CardinalityType, Zenon
=============================================================================
