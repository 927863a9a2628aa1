import Twilio from 'twilio';

// Or set HTTP_PROXY outside the program. This SDK reads that name, also for HTTPS.
process.env.HTTP_PROXY = `http://${process.env.SLUICE_HOST}:${process.env.SLUICE_PORT}`;

export const twilio = Twilio(process.env.TWILIO_ACCOUNT_SID, process.env.SLUICE_TOKEN, { autoRetry: true });
