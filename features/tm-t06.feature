@TM-T06 @databases @RLY-7 @AUD-3
Feature: Terminal content stays between device and host
  Whoever reads the relay, a proxy, the logs, the metrics or the database learns nothing of what was typed or shown.

  Scenario: A canary is typed, printed and replayed
    Given the setting server.log_level is debug
    And a proxy that records all traffic of the server
    And a host
    And owner has a terminal
    When one canary is typed and another is printed
    And the device detaches
    And owner attaches
    Then the replay shows both canaries
    When the shell exits
    Then the proxy has carried the host's report and the session
    And no canary is in any of these, in any common encoding
      | the recorded traffic     |
      | the server's log         |
      | the host's log           |
      | the database dump        |
      | the server's state files |
      | the host's state files   |
      | the metrics              |
    But the search finds a canary that is planted in a piece of each, in each encoding

  Scenario: What does pass the server in the clear is found
    Given the setting server.log_level is debug
    And a proxy that records all traffic of the server
    When a host reports a canary as the name of a profile
    Then the canary is in what the host sent on its control connection
    And the canary is in the database dump
    When a request has the canary as the name of an unknown member
    Then the canary is in the server's log
