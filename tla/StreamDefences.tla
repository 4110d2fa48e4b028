--------------------------- MODULE StreamDefences ---------------------------
(* The defences that a config of Stream can switch off. See Defences.tla.  *)
LOCAL INSTANCE TLC

CONSTANT Without

LOCAL Names == {"ask", "discard", "displace", "doubt", "exit_waits", "input_position", "keep", "limit",
                "output_kept", "replay_again", "resend", "room", "turn"}

ASSUME \A name \in Without : Assert(name \in Names, <<"StreamDefences.tla has no defence", name>>)

On(defence) == defence \notin Without
=============================================================================
