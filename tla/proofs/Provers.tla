------------------------------ MODULE Provers ------------------------------
(* The two pragmas that these proofs use; a step that names neither goes   *)
(* to Z3. The library's module TLAPS has sixty, and each costs tlapm a     *)
(* pass over every obligation.                                             *)
Zenon == TRUE (*{ by (prover:"zenon"; timeout:2) }*)
PTL == TRUE (*{ by (prover:"ls4") }*)
=============================================================================
