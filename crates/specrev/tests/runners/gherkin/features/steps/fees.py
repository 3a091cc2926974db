from behave import given, then, when
from behave.api.pending_step import StepNotImplementedError


@given("a loan")
def lend(context):
    context.fee = None


@when("it is {days:d} days late")
def take_back(context, days):
    context.fee = days * 25


@then("the fee is {fee:d}")
def check_fee(context, fee):
    assert context.fee == fee


@then("the fee is waived")
def waive(context):
    raise StepNotImplementedError
