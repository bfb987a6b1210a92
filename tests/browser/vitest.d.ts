declare module "vitest" {
  export function afterAll(callback: () => Promise<void>): void;
  export const expect: { getState(): { testPath: string } };
}
