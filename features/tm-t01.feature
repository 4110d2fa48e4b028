@TM-T01 @CHN-1 @CHN-2 @CHN-8
Feature: Three implementations compute the same bytes
  Go, Dart and TypeScript share no code. Each must reproduce the public Noise vectors, this
  project's vectors, and the sessions that the other two have recorded.

  Scenario Outline: The public Noise vectors in <language>
    When <language> replays the public Noise vectors
    Then it reproduces every byte
    When <language> replays them with one byte changed
    Then it reports a difference

    Examples:
      | language   |
      | Go         |
      | Dart       |
      | TypeScript |

  Scenario Outline: The project's vectors and recordings in <language>
    When the suite runs the cases "^vector/(prologue|cek|initiator|responder|frame_)" on <language>
    Then every case passes
    And the cases include the recordings of go, dart and typescript, in both roles

    Examples:
      | language   |
      | Go         |
      | Dart       |
      | TypeScript |
