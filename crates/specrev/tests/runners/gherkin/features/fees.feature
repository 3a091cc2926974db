Feature: Late fees

  Background:
    Given a loan

  Scenario: On time
    When it is 0 days late
    Then the fee is 0

  Scenario: Wrong fee
    When it is 2 days late
    Then the fee is 1

  Scenario: Undefined step
    When it is 1 days late
    Then a letter is sent

  @wip
  Scenario: Pending step
    When it is 1 days late
    Then the fee is waived

  @later
  Scenario: Left out
    When it is 1 days late
    Then the fee is 25

  Scenario: No steps of its own

  Scenario: Twin
    When it is 1 days late
    Then the fee is 25

  Scenario: Twin
    When it is 1 days late
    Then the fee is 26

  Scenario Outline: Each day
    When it is <days> days late
    Then the fee is <fee>

    Examples: Few
      | days | fee |
      | 1    | 25  |
      | 2    | 50  |

    @later
    Examples:
      | days | fee |
      | 4    | 100 |

  Rule: Long loans
    Scenario Outline: After <days> days
      When it is <days> days late
      Then the fee is <fee>

      Examples:
        | days | fee |
        | 10   | 250 |
        | 20   | 1   |

    Scenario: On time
      When it is 0 days late
      Then the fee is 0
