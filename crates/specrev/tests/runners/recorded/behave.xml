<testsuites>
<testsuite name="fees.Late fees" tests="14" errors="1" failures="3" skipped="2" time="0.002861" timestamp="2026-12-31T15:30:35.555182"><testcase classname="fees.Late fees" name="On time" status="passed" time="0.000447"><system-out>
<![CDATA[
@scenario.begin
  Scenario: On time
    Given a loan ... passed in 0.000s
    When it is 0 days late ... passed in 0.000s
    Then the fee is 0 ... passed in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="fees.Late fees" name="Wrong fee" status="failed" time="0.000374"><failure type="AssertionError" message="">
<![CDATA[
Failing step: Then the fee is 1 ... failed in 0.000s
Location: features/fees.feature:12
ASSERT FAILED: ]]>
</failure><system-out>
<![CDATA[
@scenario.begin
  Scenario: Wrong fee
    Given a loan ... passed in 0.000s
    When it is 2 days late ... passed in 0.000s
    Then the fee is 1 ... failed in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="fees.Late fees" name="Undefined step" status="error" time="0.000236"><error type="NoneType" message="None">
<![CDATA[
Failing step: Then a letter is sent ... undefined in 0.000s
Location: features/fees.feature:16
None]]>
</error><system-out>
<![CDATA[
@scenario.begin
  Scenario: Undefined step
    Given a loan ... passed in 0.000s
    When it is 1 days late ... passed in 0.000s
    Then a letter is sent ... undefined in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="fees.Late fees" name="Pending step" status="passed" time="0.000328"><system-out>
<![CDATA[
@scenario.begin

  @wip
  Scenario: Pending step
    Given a loan ... passed in 0.000s
    When it is 1 days late ... passed in 0.000s
    Then the fee is waived ... pending_warn in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="fees.Late fees" name="Left out" status="skipped" time="0"><skipped /><system-out>
<![CDATA[
@scenario.begin

  @later
  Scenario: Left out
    Given a loan ... skipped in 0.000s
    When it is 1 days late ... skipped in 0.000s
    Then the fee is 25 ... skipped in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="fees.Late fees" name="No steps of its own" status="passed" time="0.000113"><system-out>
<![CDATA[
@scenario.begin
  Scenario: No steps of its own
    Given a loan ... passed in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="fees.Late fees" name="Twin" status="passed" time="0.000327"><system-out>
<![CDATA[
@scenario.begin
  Scenario: Twin
    Given a loan ... passed in 0.000s
    When it is 1 days late ... passed in 0.000s
    Then the fee is 25 ... passed in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="fees.Late fees" name="Twin" status="failed" time="0.000405"><failure type="AssertionError" message="">
<![CDATA[
Failing step: Then the fee is 26 ... failed in 0.000s
Location: features/fees.feature:36
ASSERT FAILED: ]]>
</failure><system-out>
<![CDATA[
@scenario.begin
  Scenario: Twin
    Given a loan ... passed in 0.000s
    When it is 1 days late ... passed in 0.000s
    Then the fee is 26 ... failed in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="fees.Late fees" name="Each day -- @1.1 Few" status="passed" time="0.000339"><system-out>
<![CDATA[
@scenario.begin
  Scenario Outline: Each day -- @1.1 Few
    Given a loan ... passed in 0.000s
    When it is 1 days late ... passed in 0.000s
    Then the fee is 25 ... passed in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="fees.Late fees" name="Each day -- @1.2 Few" status="passed" time="0.000293"><system-out>
<![CDATA[
@scenario.begin
  Scenario Outline: Each day -- @1.2 Few
    Given a loan ... passed in 0.000s
    When it is 2 days late ... passed in 0.000s
    Then the fee is 50 ... passed in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="fees.Late fees" name="Each day -- @2.1 " status="skipped" time="0"><skipped /><system-out>
<![CDATA[
@scenario.begin

  @later
  Scenario Outline: Each day -- @2.1 
    Given a loan ... skipped in 0.000s
    When it is 4 days late ... skipped in 0.000s
    Then the fee is 100 ... skipped in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="fees.Late fees" name="After 10 days -- @1.1 " status="passed" time="0.000342"><system-out>
<![CDATA[
@scenario.begin
  Scenario Outline: After 10 days -- @1.1 
    Given a loan ... passed in 0.000s
    When it is 10 days late ... passed in 0.000s
    Then the fee is 250 ... passed in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="fees.Late fees" name="After 20 days -- @1.2 " status="failed" time="0.000359"><failure type="AssertionError" message="">
<![CDATA[
Failing step: Then the fee is 1 ... failed in 0.000s
Location: features/fees.feature:55
ASSERT FAILED: ]]>
</failure><system-out>
<![CDATA[
@scenario.begin
  Scenario Outline: After 20 days -- @1.2 
    Given a loan ... passed in 0.000s
    When it is 20 days late ... passed in 0.000s
    Then the fee is 1 ... failed in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="fees.Late fees" name="On time" status="passed" time="0.000281"><system-out>
<![CDATA[
@scenario.begin
  Scenario: On time
    Given a loan ... passed in 0.000s
    When it is 0 days late ... passed in 0.000s
    Then the fee is 0 ... passed in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase></testsuite><testsuite name="kiosk.kiosk.Late fees" tests="2" errors="0" failures="0" skipped="0" time="0.000459" timestamp="2026-12-31T15:30:35.560723"><testcase classname="kiosk.kiosk.Late fees" name="On time" status="passed" time="0.000336"><system-out>
<![CDATA[
@scenario.begin
  Scenario: On time
    Given a loan ... passed in 0.000s
    When it is 0 days late ... passed in 0.000s
    Then the fee is 0 ... passed in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="kiosk.kiosk.Late fees" name="" status="passed" time="0.000123"><system-out>
<![CDATA[
@scenario.begin
  Scenario: 
    Given a loan ... passed in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase></testsuite></testsuites>
