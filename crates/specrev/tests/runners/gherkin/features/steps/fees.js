const assert = require("node:assert");
const { Given, Then, When } = require("@cucumber/cucumber");

Given("a loan", () => {});
When("it is {int} days late", function (days) {
  this.fee = days * 25;
});
Then("the fee is {int}", function (fee) {
  assert.equal(this.fee, fee);
});
Then("the fee is waived", () => "pending");
