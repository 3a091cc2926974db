Feature: Late fees
  Scenario: On time
    Given a loan
    When it is 0 days late
    Then the fee is 0

  Scenario:
    Given a loan
