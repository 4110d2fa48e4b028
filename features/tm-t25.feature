@TM-T25 @HST-13
Feature: A personal login stays in its holder's account

  Scenario: The agent sees the token, and nothing else does
    Given a proxy that records all traffic of the server
    And a host declared personal, with the session users alice and bob
    And strace is installed
    And bob's login holds a canary
    And the host is running
    And the system calls of all that the host starts from now on are traced
    When root restarts the host
    And the host is back
    And doctor passes
    And bob opens claude
    Then the canary is in the log of starts
    And the agent shows directory=/srv/b/work
    And the agent shows no ANTHROPIC_API_KEY
    And the proxy has carried the host's report and the session
    And the service's calls hold its start and the local channel, up to the session's end
    And none of them is on a file in a home, as some of the other processes' are
    And no canary is in any of these, in any common encoding
      | the service's system calls |
      | the host's state files     |
      | the host's log             |
      | the recorded traffic       |
      | the server's log           |
      | the database dump          |
    But the canary is in the other processes' system calls
