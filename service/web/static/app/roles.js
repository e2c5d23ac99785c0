// What to offer a caller. The service checks every request again.

export const ROLES = {
  score: "ranks patients",
  train: "also uploads data and trains",
  admin: "also manages keys and reads the audit log",
};

export function may(me, role) {
  const order = Object.keys(ROLES);
  return order.indexOf(me.role) >= order.indexOf(role);
}
