// An offline provider that answers from a table and reports cost and tokens.
const ANSWERS = { France: 'Paris', Japan: 'Tokyo', Australia: 'Sydney' };

module.exports = class TableProvider {
  constructor(options) {
    this.config = options.config ?? {};
  }

  id() {
    return 'table';
  }

  async callApi(_prompt, { vars: { country } }) {
    const delayMs = country === process.env.SLOW ? 20000 : 10;
    await new Promise((resolve) => setTimeout(resolve, delayMs));
    const output = { ...ANSWERS, ...this.config.answers }[country];
    if (output === undefined) {
      return { error: `no answer for ${country}` };
    }
    return { output, cost: 0.002, tokenUsage: { prompt: 10, completion: 5, total: 15 } };
  }
};
