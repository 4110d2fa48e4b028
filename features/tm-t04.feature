@TM-T04 @ADM-2 @ADM-3 @ADM-5 @ADM-14 @TOK-7 @TOK-8
Feature: A token that is wrong in one point opens nothing

  Scenario Outline: A token with <fault>
    Given a host that is paired with a scripted server
    When message 1 carries a token with <fault>
    Then the host answers <answer>
    And a new token opens a session
    And 1 PTY has started in all

    Examples:
      | fault                    | answer             |
      | the wrong aud            | 4104 token_invalid |
      | the wrong sid            | 4104 token_invalid |
      | the wrong cek            | 4104 token_invalid |
      | the wrong kid            | 4104 token_invalid |
      | the wrong typ            | 4104 token_invalid |
      | an exp before the leeway | 4101 token_expired |
